// The picture, and moving it by mouse, touch and keyboard.

const MARGIN = 36, ZOOM_STEP = 1.6;
const MOST_NAMED = 150; // Names appear once no more dots than this are in view.
const FADED = 0.2;
const QUICK_EDGES = 2000; // More are drawn only once the view has come to rest.

/** Dots that can be coloured, ringed, moved and zoomed. `xy` runs from 0 to 1. */
class Picture {
  constructor(frame, xy, edges, keepsShape, nameOf, onMove) {
    Object.assign(this, { frame, xy, edges, keepsShape, nameOf, onMove, count: xy.length / 2 });
    this.layers = [...frame.querySelectorAll("canvas")].map((canvas) => canvas.getContext("2d"));
    [this.edgeLayer, this.dotLayer, this.nameLayer, this.markLayer] = this.layers;
    this.extent = [1e-9, 1e-9];
    xy.forEach((value, i) => (this.extent[i % 2] = Math.max(this.extent[i % 2], value)));
    this.dots = [...Array(this.count).keys()];
    this.pixels = new Uint32Array(this.count); // Each dot's colour, as ImageData stores it.
    this.pixelBytes = new DataView(this.pixels.buffer);
    this.isBehind = new Uint8Array(this.count);
    this.isFaded = new Uint8Array(this.count);
    Object.assign(this, { ringed: [], pinned: -1, linked: [] });
    this.fit();
    this.resize();
  }

  paint(dot, color, isFaded, isBehind) {
    this.pixelBytes.setUint32(4 * dot, parseInt(color.slice(1), 16) * 256 + (isFaded ? 40 : 255));
    [this.isFaded[dot], this.isBehind[dot]] = [isFaded, isFaded || isBehind];
  }

  resize() {
    [this.width, this.height] = [this.frame.clientWidth || 1, this.frame.clientHeight || 1];
    this.ratio = Math.min(Math.max(devicePixelRatio, 1), 2);
    for (const layer of this.layers) {
      layer.canvas.width = this.width * this.ratio;
      layer.canvas.height = this.height * this.ratio;
      layer.scale(this.ratio, this.ratio);
    }
    this.image = new ImageData(this.dotLayer.canvas.width, this.dotLayer.canvas.height);
    const scales = [this.width, this.height].map(
      (side, axis) => Math.max(side - 2 * MARGIN, 1) / this.extent[axis]);
    this.scales = this.keepsShape ? scales.map(() => Math.min(...scales)) : scales;
    this.look(this.center, this.zoom);
  }

  x(dot) { return this.width / 2 + (this.xy[2 * dot] - this.center[0]) * this.scales[0] * this.zoom; }
  y(dot) { return this.height / 2 - (this.xy[2 * dot + 1] - this.center[1]) * this.scales[1] * this.zoom; }
  get radius() { return Math.min(7, Math.max(1, 26 * Math.sqrt(this.zoom) / this.count ** 0.28)); }

  look(center, zoom) {
    Object.assign(this, { center, zoom });
    this.onMove();
    this.redraw();
  }

  fit() { this.look(this.extent.map((side) => side / 2), 1); }
  visit(dot) { this.look([this.xy[2 * dot], this.xy[2 * dot + 1]], Math.max(this.zoom, 3)); }

  /** Show all of these dots, unless they are in view already. */
  bringIntoView(dots) {
    if (dots.every((dot) => this.isInView(dot))) return;
    const ends = [0, 1].map((axis) => dots.reduce(
      ([low, high], dot) => [Math.min(low, this.xy[2 * dot + axis]), Math.max(high, this.xy[2 * dot + axis])],
      [Infinity, -Infinity]));
    const room = ends.map(([low, high], axis) =>
      ([this.width, this.height][axis] - 2 * MARGIN) / ((high - low) * this.scales[axis]));
    this.look(ends.map(([low, high]) => (low + high) / 2), Math.max(Math.min(...room, this.zoom), 0.5));
  }

  isInView(dot) {
    const x = this.x(dot), y = this.y(dot);
    return x > 0 && x < this.width && y > 0 && y < this.height;
  }

  pan(right, down) {
    const [across, up] = this.scales.map((scale) => scale * this.zoom);
    this.look([this.center[0] - right / across, this.center[1] + down / up], this.zoom);
  }

  /** Zoom, keeping the place under (x, y) where it is. */
  zoomBy(factor, x = this.width / 2, y = this.height / 2) {
    this.pan(this.width / 2 - x, this.height / 2 - y);
    this.zoom = Math.min(Math.max(this.zoom * factor, 0.5), 1e5);
    this.pan(x - this.width / 2, y - this.height / 2);
  }

  /** The dot under the pointer, or -1. */
  dotAt(x, y) {
    let [nearest, least] = [-1, (this.radius + 6) ** 2];
    for (let dot = 0; dot < this.count; dot++) {
      const squared = (this.x(dot) - x) ** 2 + (this.y(dot) - y) ** 2;
      if (squared <= least) [nearest, least] = [dot, squared];
    }
    return nearest;
  }

  /** The other dots that lie exactly on this one. */
  dotsOn(dot) {
    const { xy } = this, [x, y] = [xy[2 * dot], xy[2 * dot + 1]];
    return this.dots.filter((other) => other !== dot && xy[2 * other] === x && xy[2 * other + 1] === y);
  }

  redraw() {
    cancelAnimationFrame(this.nextFrame);
    this.nextFrame = requestAnimationFrame(() => {
      this.drawDots();
      this.drawMarks();
      if (this.nameOf) this.drawNames();
      this.edgeLayer.clearRect(0, 0, this.width, this.height);
      clearTimeout(this.edgeTimer);
      if (this.edges.length / 2 <= QUICK_EDGES) this.drawEdges();
      else this.edgeTimer = setTimeout(() => this.drawEdges(), 150);
    });
  }

  /** Dots go straight into the pixels, as 100,000 canvas arcs would be too slow. */
  drawDots() {
    const { width, height } = this.image;
    const screen = new Uint32Array(this.image.data.buffer).fill(0);
    const radius = this.radius * this.ratio, reach = Math.floor(radius);
    const rounded = reach > 1 ? reach + 0.7 : reach;
    const halfWidths = Array.from({ length: 2 * reach + 1 },
      (_, line) => Math.floor(Math.sqrt(rounded ** 2 - (line - reach) ** 2)));
    for (const layer of [1, 0]) {
      for (let dot = 0; dot < this.count; dot++) {
        if (this.isBehind[dot] !== layer) continue;
        const x = Math.round(this.x(dot) * this.ratio), y = Math.round(this.y(dot) * this.ratio);
        for (let line = Math.max(y - reach, 0); line <= Math.min(y + reach, height - 1); line++) {
          const half = halfWidths[line - y + reach], last = Math.min(x + half, width - 1);
          for (let column = Math.max(x - half, 0); column <= last; column++) {
            screen[line * width + column] = this.pixels[dot];
          }
        }
      }
    }
    this.dotLayer.putImageData(this.image, 0, 0);
  }

  drawEdges() {
    const { edgeLayer: pen, edges } = this;
    pen.strokeStyle = "#8a9099";
    const opacity = Math.min(0.4, 8 / Math.sqrt(edges.length / this.zoom));
    for (let end = 0; end < edges.length; end += 2) {
      const isFaded = this.isFaded[edges[end]] || this.isFaded[edges[end + 1]];
      pen.globalAlpha = opacity * (isFaded ? FADED : 1);
      this.drawLine(pen, edges[end], edges[end + 1]);
    }
  }

  drawLine(pen, from, to) {
    pen.beginPath();
    pen.moveTo(this.x(from), this.y(from));
    pen.lineTo(this.x(to), this.y(to));
    pen.stroke();
  }

  /** Those of the pinned dot and its neighbours first, then those in focus, then the rest. */
  drawNames() {
    const pen = this.nameLayer, boxes = [], [strong, faded] = [[], []];
    pen.clearRect(0, 0, this.width, this.height);
    for (let dot = 0; dot < this.count && strong.length <= MOST_NAMED; dot++) {
      if (this.isInView(dot)) (this.isFaded[dot] ? faded : strong).push(dot);
    }
    const named = this.pinned < 0 ? [] : [this.pinned, ...this.linked.slice(0, MOST_NAMED)];
    if (strong.length <= MOST_NAMED) named.push(...strong);
    if (strong.length + faded.length <= MOST_NAMED) named.push(...faded);
    Object.assign(pen, { font: "11px sans-serif", textAlign: "center", lineJoin: "round" });
    Object.assign(pen, { fillStyle: "#30343b", strokeStyle: "white", lineWidth: 3 });
    for (const dot of named) {
      const x = this.x(dot), y = this.y(dot) - this.radius - 3;
      pen.globalAlpha = this.isFaded[dot] ? FADED : 1;
      const name = this.nameOf(dot).slice(0, 32), half = pen.measureText(name).width / 2;
      if (boxes.some((b) => Math.abs(b.x - x) < b.half + half && Math.abs(b.y - y) < 12)) continue;
      boxes.push({ x, y, half });
      pen.strokeText(name, x, y);
      pen.fillText(name, x, y);
    }
  }

  drawMarks(hovered = -1) {
    const pen = this.markLayer;
    pen.clearRect(0, 0, this.width, this.height);
    Object.assign(pen, { lineWidth: 1, strokeStyle: "#30343b" });
    for (const dot of this.linked) this.drawLine(pen, this.pinned, dot);
    for (const dot of [...this.linked, ...this.ringed, this.pinned, hovered]) {
      if (dot < 0) continue;
      pen.lineWidth = dot === this.pinned ? 3 : 2;
      pen.beginPath();
      pen.arc(this.x(dot), this.y(dot), this.radius + 3, 0, 2 * Math.PI);
      pen.stroke();
    }
  }
}

const CLICK_SLACK = 4; // pixels that a pointer may move and still have clicked

function followGestures(canvas, picture, onHover, onClick) {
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
  const pans = { ArrowLeft: [60, 0], ArrowRight: [-60, 0], ArrowUp: [0, 60], ArrowDown: [0, -60] };
  const zooms = { "+": ZOOM_STEP, "=": ZOOM_STEP, "-": 1 / ZOOM_STEP };
  canvas.onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (pans[event.key]) picture.pan(...pans[event.key]);
    else if (zooms[event.key]) picture.zoomBy(zooms[event.key]);
    else if (event.key === "0") picture.fit();
    else return;
    event.preventDefault();
  };
}
