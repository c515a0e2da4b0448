/* exported Zoom */

/** The stretch of `length` within `whole` that starts nearest to `begin`. */
function within(whole, begin, length) {
  const first = Math.max(whole[0], Math.min(begin, whole[1] - length));
  return [first, first + length];
}

/**
 * Wheel, drag and buttons for a chart. `draw` gets the visible stretch of x, and that of the rows, which run
 * downwards and shrink with x until `leastRows` are left.
 */
class Zoom {
  constructor(chart, draw, {leastRows = 1, leastShare = 1e-9} = {}) {
    Object.assign(this, {chart, draw, leastRows, leastShare});
    chart.svg.classed("zoomable", true).call(d3.behavior.drag().on("drag", () => this.pan(d3.event.dx, d3.event.dy)));
    chart.svg.node().addEventListener("wheel", event => {
      const {left, top, width} = chart.svg.node().getBoundingClientRect();
      const pixel = chart.outerWidth / width;
      const x = ((event.clientX - left) * pixel - chart.left) / chart.width;
      const y = ((event.clientY - top) * pixel - chart.top) / chart.height;
      if (x < 0 || (event.deltaY > 0 && this.share === 1)) return;
      event.preventDefault();
      this.scale(2 ** (event.deltaY * (event.deltaMode ? 0.15 : 0.005)), x, y);
    }, {passive: false});
    const button = (name, text, action) => chart.controls.append("button").attr("class", name).text(text).on("click", action);
    button("zoom-in", "Zoom in", () => this.scale(0.5, 0.5, 0.5));
    button("zoom-reset", "Reset", () => this.show(this.wholeX, this.wholeRows[1]));
  }

  show(wholeX, rows = 1) {
    this.x = this.wholeX = wholeX[1] > wholeX[0] ? wholeX : [wholeX[0], wholeX[0] + 1];
    this.rows = this.wholeRows = [0, rows];
    this.share = 1;
    this.draw(this.x, this.rows);
  }

  /** The point at the shares `atX` and `atY` of the frame stays where it is. */
  scale(factor, atX, atY) {
    const around = (whole, [begin, end], at, length) => within(whole, begin + (end - begin - length) * at, length);
    const rows = this.wholeRows[1];
    this.share = Math.max(this.leastShare, Math.min(1, this.share * factor));
    this.x = around(this.wholeX, this.x, atX, (this.wholeX[1] - this.wholeX[0]) * this.share);
    this.rows = around(this.wholeRows, this.rows, atY, Math.min(rows, Math.max(this.leastRows, rows * this.share)));
    this.draw(this.x, this.rows);
  }

  centreRowsOn(row) {
    const length = this.rows[1] - this.rows[0];
    this.rows = within(this.wholeRows, row - length / 2, length);
  }

  pan(dx, dy) {
    const moved = (whole, [begin, end], share) => within(whole, begin - (end - begin) * share, end - begin);
    this.x = moved(this.wholeX, this.x, dx / this.chart.width);
    this.rows = moved(this.wholeRows, this.rows, dy / this.chart.height);
    this.draw(this.x, this.rows);
  }
}
