// Colouring the dots by a column, in shades that are not those of the clusters.

const MOST_CLASSES = 30, STEPS = 5;

/** From violet to red. Neighbouring classes also differ in lightness. */
function shade(place, count, areClasses) {
  const pen = document.createElement("canvas").getContext("2d");
  const lightness = areClasses ? [32, 66, 48][place % 3] : 45;
  pen.fillStyle = `hsl(${280 - (280 * place) / Math.max(count - 1, 1)} 70% ${lightness}%)`;
  return pen.fillStyle; // now as #rrggbb
}

/** A colour for each dot, and the key to them as pairs of a colour and its meaning. */
function colorsBy(column) {
  const cells = Array.from(shown, (row) => textOf(column, cellOf(column, row)));
  const none = data.palette[0], counts = new Map();
  for (const cell of cells) if (cell) counts.set(cell, (counts.get(cell) ?? 0) + 1);
  const values = [...counts.keys()], areNumbers = !values.some(isNaN);
  const isOrdered = areNumbers || values.every((value) => /^\d{4}-\d\d-\d\d/.test(value));
  if (isOrdered) values.sort(areNumbers ? (a, b) => a - b : undefined);
  else values.sort((a, b) => counts.get(b) - counts.get(a));
  const areWhole = values.every((value) => Number.isInteger(+value));
  const areClasses = !isOrdered || values.length <= (areWhole ? MOST_CLASSES : STEPS);
  let groups = values.slice(0, MOST_CLASSES).map((value) => [value]);
  if (!areClasses) {
    // Each step has about as many dots, so that a long tail does not take all the colours.
    const filled = cells.filter(Boolean).length, steps = [];
    let below = 0;
    for (const value of values) {
      (steps[Math.floor((STEPS * below) / filled)] ??= []).push(value);
      below += counts.get(value);
    }
    groups = steps.filter(Boolean);
  }
  const brief = (value) => (areNumbers && !areWhole ? +(+value).toPrecision(8) : value);
  const colors = new Map(), key = groups.map((group, place) => {
    const color = shade(place, groups.length, areClasses);
    for (const value of group) colors.set(value, color);
    return [color, group.length > 1 ? `${brief(group[0])} to ${brief(group.at(-1))}` : group[0]];
  });
  const ofDot = cells.map((cell) => colors.get(cell) ?? none);
  if (ofDot.includes(none)) key.push([none, colors.size < values.length ? "other or empty" : "empty"]);
  return { ofDot, key };
}
