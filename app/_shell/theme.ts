export const themeCookie = "berth-theme";

export const themes = { system: "System", light: "Light", dark: "Dark" };

export const currentTheme = () => document.documentElement.dataset.theme ?? "system";

export function applyTheme(theme: string) {
  document.documentElement.dataset.theme = theme;
  document.cookie = `${themeCookie}=${theme}; path=/; max-age=31536000; samesite=lax`;
}
