// Colouring the dots by a column.

const RAMP = ["#3b2f80", "#2f6fa8", "#24a39a", "#7ccb57", "#e6c51f"];
const MOST_VALUES = 12;

/** A colour for each dot, and the key to them as pairs of a colour and its meaning. */
function colorsBy({ cells, isText }) {
  const none = data.palette[0], counts = new Map();
  for (const cell of cells) if (cell) counts.set(cell, (counts.get(cell) ?? 0) + 1);
  const values = [...counts.keys()], colors = new Map();
  const areDates = values.every((value) => /^\d{4}-\d\d-\d\d/.test(value));
  let key;
  if ((isText && !areDates) || values.length <= RAMP.length) {
    values.sort((a, b) => (isText ? counts.get(b) - counts.get(a) : a - b));
    key = values.slice(0, MOST_VALUES).map((value, rank) => [data.palette[rank + 1], value]);
    for (const [color, value] of key) colors.set(value, color);
  } else {
    // Each step has about as many dots, so that a long tail does not take all the colours.
    values.sort(areDates ? undefined : (a, b) => a - b);
    const filled = values.reduce((sum, value) => sum + counts.get(value), 0), steps = [];
    let below = 0;
    for (const value of values) {
      const step = Math.floor((RAMP.length * below) / filled);
      (steps[step] ??= [value])[1] = value;
      colors.set(value, RAMP[step]);
      below += counts.get(value);
    }
    key = steps.flatMap(([low, high], step) => [[RAMP[step], low === high ? low : `${low} to ${high}`]]);
  }
  const ofDot = cells.map((cell) => colors.get(cell) ?? none);
  if (ofDot.includes(none)) key.push([none, colors.size < values.length ? "other or empty" : "empty"]);
  return { ofDot, key };
}

const pixelCache = new Map();

/** A colour as ImageData stores it. */
function pixelOf(color, isFaded) {
  const code = color + (isFaded ? "28" : "ff");
  if (!pixelCache.has(code)) {
    const bytes = Uint8Array.from(code.match(/\w\w/g), (byte) => parseInt(byte, 16));
    pixelCache.set(code, new Uint32Array(bytes.buffer)[0]);
  }
  return pixelCache.get(code);
}
