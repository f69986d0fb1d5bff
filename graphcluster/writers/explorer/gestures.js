// Moving the picture by mouse, touch and keyboard.

const CLICK_SLACK = 4; // pixels that a pointer may move and still have clicked

function followGestures(canvas, picture, { onHover, onClick }) {
  const grips = new Map();
  let travel = 0;
  const dotUnder = (event) => picture.dotAt(event.offsetX, event.offsetY);
  /** The middle of the pointers that are down, and how far they are apart. */
  const span = () => {
    const [a, b = a] = [...grips.values()];
    return { x: (a.x + b.x) / 2, y: (a.y + b.y) / 2, width: Math.hypot(a.x - b.x, a.y - b.y) };
  };
  const hold = (event) => grips.set(event.pointerId, { x: event.offsetX, y: event.offsetY });

  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    travel = grips.size ? Infinity : 0;
    hold(event);
  };
  canvas.onpointermove = (event) => {
    if (!grips.has(event.pointerId)) return onHover(dotUnder(event));
    const before = span();
    hold(event);
    const now = span();
    travel += Math.hypot(now.x - before.x, now.y - before.y);
    picture.pan(now.x - before.x, now.y - before.y);
    if (before.width && now.width) picture.zoomBy(now.width / before.width, now.x, now.y);
  };
  canvas.onpointerup = (event) => travel < CLICK_SLACK && onClick(dotUnder(event));
  canvas.onlostpointercapture = (event) => grips.delete(event.pointerId);
  canvas.onmouseleave = () => onHover(-1);
  canvas.ondblclick = () => picture.fit();
  canvas.onwheel = (event) => {
    event.preventDefault();
    const factor = Math.exp(-event.deltaY / (event.deltaMode ? 12 : 400)); // by lines, or pixels
    picture.zoomBy(factor, event.offsetX, event.offsetY);
  };
  const keys = {
    ArrowLeft: () => picture.pan(60, 0),
    ArrowRight: () => picture.pan(-60, 0),
    ArrowUp: () => picture.pan(0, 60),
    ArrowDown: () => picture.pan(0, -60),
    "+": () => picture.zoomBy(1.6),
    "=": () => picture.zoomBy(1.6),
    "-": () => picture.zoomBy(1 / 1.6),
    0: () => picture.fit(),
  };
  canvas.onkeydown = (event) => {
    if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys[event.key]();
  };
}
