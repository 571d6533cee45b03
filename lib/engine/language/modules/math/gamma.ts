/** The gamma and error functions, which JavaScript's Math lacks. Good to about 14 digits. */

/** B(2n) / (2n (2n - 1)), the coefficients of Stirling's series. */
const STIRLING = [1 / 12, -1 / 360, 1 / 1260, -1 / 1680, 1 / 1188, -691 / 360360, 1 / 156];
/** From here on the series is exact to a float's precision. */
const STIRLING_FROM = 12;

function stirlingCorrection(x: number): number {
  return STIRLING.reduceRight((sum, coefficient) => coefficient + sum / (x * x), 0) / x;
}

function sinPi(x: number): number {
  const nearest = Math.round(x);
  return Math.sin(Math.PI * (x - nearest)) * (nearest % 2 === 0 ? 1 : -1);
}

export function gamma(x: number): number {
  if (x === 0) return 1 / x;
  if (Number.isNaN(x) || x === -Infinity || (x < 0 && Number.isInteger(x))) return NaN;
  if (x > 172) return Infinity;
  if (x < 0) return Math.PI / (sinPi(x) * gamma(1 - x));
  if (Number.isInteger(x) && x <= 23) return x === 1 ? 1 : (x - 1) * gamma(x - 1);
  if (x < STIRLING_FROM) return gamma(x + 1) / x;
  const halfPower = x ** (x / 2 - 0.25);
  return (
    (halfPower / Math.exp(x)) * halfPower * Math.sqrt(2 * Math.PI) * Math.exp(stirlingCorrection(x))
  );
}

export function logGamma(x: number): number {
  if (!Number.isFinite(x)) return Math.abs(x);
  if (x < 0) return Math.log(Math.PI / Math.abs(sinPi(x))) - logGamma(1 - x);
  if (x < STIRLING_FROM) return Math.log(gamma(x));
  return (x - 0.5) * Math.log(x) - x + Math.log(2 * Math.PI) / 2 + stirlingCorrection(x);
}

/** Below this the power series converges quickly, and above it the continued fraction does. */
const SERIES_LIMIT = 1.5;

export function erf(x: number): number {
  if (Math.abs(x) >= SERIES_LIMIT) return Math.sign(x) * (1 - erfc(Math.abs(x)));
  let sum = 0;
  for (let n = 30; n >= 1; n--) sum = ((1 + sum) * 2 * x * x) / (2 * n + 1);
  return (2 / Math.sqrt(Math.PI)) * x * Math.exp(-x * x) * (1 + sum);
}

export function erfc(x: number): number {
  if (x < SERIES_LIMIT) return 1 - erf(x);
  let fraction = x;
  for (let n = 200; n >= 1; n--) fraction = x + n / 2 / fraction;
  return Math.exp(-x * x) / Math.sqrt(Math.PI) / fraction;
}
