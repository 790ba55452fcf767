const dollars = new Intl.NumberFormat("en-US", {
  style: "currency",
  currency: "USD",
  maximumFractionDigits: 6,
});

/** 1500 → "$0.0015" */
export const formatMicroUsd = (amount: number) => dollars.format(amount / 1e6);
