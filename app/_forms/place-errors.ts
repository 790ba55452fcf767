interface FieldError {
  field: string;
  message: string;
}

/** Gives each error to the nearest field that the form shows. `whole` says that they all found one. */
export function placeErrors(errors: FieldError[], names: string[]) {
  const placed = errors.flatMap(({ field, message }): FieldError[] => {
    const path = field.replace(/\[(\d+)\]/g, ".$1");
    const [nearest] = names
      .filter((name) => `${path}.`.startsWith(`${name}.`))
      .sort((a, b) => b.length - a.length);
    if (!nearest) return [];
    const rest = path.slice(nearest.length + 1).replace(/\b\d+\b/g, (index) => `item ${Number(index) + 1}`);
    return [{ field: nearest, message: rest ? `${rest.replaceAll(".", ", ")}: ${message}` : message }];
  });
  return { placed, whole: placed.length > 0 && placed.length === errors.length };
}
