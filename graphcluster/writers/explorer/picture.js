"use strict";

const MARGIN = 36;
const MOST_NAMED = 150; // Names appear once no more dots than this are in view.
const QUICK_EDGES = 2000; // More are drawn only once the view has come to rest.

/** Dots that can be coloured, ringed, moved and zoomed. `xy` runs from 0 to 1. */
class Picture {
  constructor(frame, xy, edges, keepsShape, nameOf) {
    Object.assign(this, { frame, xy, edges, keepsShape, nameOf, count: xy.length / 2 });
    this.layers = [...frame.querySelectorAll("canvas")].map((canvas) => canvas.getContext("2d"));
    [this.edgeLayer, this.dotLayer, this.nameLayer, this.markLayer] = this.layers;
    this.extent = [1e-9, 1e-9];
    xy.forEach((value, i) => (this.extent[i % 2] = Math.max(this.extent[i % 2], value)));
    this.pixels = new Uint32Array(this.count); // Each dot's colour, as ImageData stores it.
    this.isBehind = new Uint8Array(this.count);
    this.ringed = [];
    this.resize();
    this.fit();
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
  }

  fromCenter(dot, axis) {
    return (this.xy[2 * dot + axis] - this.center[axis]) * this.scales[axis] * this.zoom;
  }

  x(dot) { return this.width / 2 + this.fromCenter(dot, 0); }
  y(dot) { return this.height / 2 - this.fromCenter(dot, 1); }
  get radius() { return Math.min(7, Math.max(1, 26 * Math.sqrt(this.zoom) / this.count ** 0.28)); }

  look(center, zoom) {
    Object.assign(this, { center, zoom, hasMoved: true });
    this.redraw();
  }

  fit() { this.look(this.extent.map((side) => side / 2), 1); }
  visit(dot) { this.look([this.xy[2 * dot], this.xy[2 * dot + 1]], Math.max(this.zoom, 3)); }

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

  redraw() {
    cancelAnimationFrame(this.nextFrame);
    this.nextFrame = requestAnimationFrame(() => {
      this.drawDots();
      this.drawRings();
      if (!this.hasMoved) return;
      this.hasMoved = false;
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
    pen.globalAlpha = Math.min(0.4, 8 / Math.sqrt(edges.length / this.zoom));
    for (let end = 0; end < edges.length; end += 2) {
      pen.beginPath();
      pen.moveTo(this.x(edges[end]), this.y(edges[end]));
      pen.lineTo(this.x(edges[end + 1]), this.y(edges[end + 1]));
      pen.stroke();
    }
  }

  drawNames() {
    const pen = this.nameLayer, inView = [], boxes = [];
    pen.clearRect(0, 0, this.width, this.height);
    for (let dot = 0; dot < this.count; dot++) {
      const x = this.x(dot), y = this.y(dot) - this.radius - 3;
      const isInView = x > 0 && x < this.width && y > 0 && y < this.height;
      if (isInView && inView.push([dot, x, y]) > MOST_NAMED) return;
    }
    Object.assign(pen, { font: "11px sans-serif", textAlign: "center", lineJoin: "round" });
    Object.assign(pen, { fillStyle: "#30343b", strokeStyle: "white", lineWidth: 3 });
    for (const [dot, x, y] of inView) {
      const name = this.nameOf(dot).slice(0, 32), half = pen.measureText(name).width / 2;
      if (boxes.some((b) => Math.abs(b.x - x) < b.half + half && Math.abs(b.y - y) < 12)) continue;
      boxes.push({ x, y, half });
      pen.strokeText(name, x, y);
      pen.fillText(name, x, y);
    }
  }

  drawRings(hovered = -1) {
    const pen = this.markLayer;
    pen.clearRect(0, 0, this.width, this.height);
    pen.lineWidth = 2;
    for (const dot of hovered < 0 ? this.ringed : [...this.ringed, hovered]) {
      pen.beginPath();
      pen.arc(this.x(dot), this.y(dot), this.radius + 3, 0, 2 * Math.PI);
      pen.stroke();
    }
  }
}
