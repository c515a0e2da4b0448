/* global COLORS, addFigure, shorten */
/* exported Chart, box */

/** Path data for a rectangle. */
function box(left, top, right, bottom) {
  const [x0, y0, x1, y1] = [left, top, right, bottom].map(at => Math.round(Math.max(-9, Math.min(at, 9999)) * 100) / 100);
  return `M${x0} ${y0}H${x1}V${y1}H${x0}Z`;
}

/** A figure with an SVG whose styling is all in attributes, so that it looks the same once exported. */
class Chart {
  constructor(id, title, {wide = false, height = 260, left = 58, legendRows = 0} = {}) {
    this.id = id;
    this.figure = addFigure(id, title, wide);
    this.controls = this.figure.select(".bar").append("div").attr("class", "controls");
    this.figure.select(".bar").append("button").attr("class", "export").text("SVG").on("click", () => this.download());
    this.outerWidth = wide ? 1120 : 544;
    this.left = left;
    this.width = this.outerWidth - left - 30;
    this.svg = this.figure.append("svg").attr({
      "role": "img", "aria-label": title, "font-size": 12, "fill": COLORS.ink,
      "font-family": "Helvetica, Arial, 'Liberation Sans', sans-serif",
    });
    this.clip = this.svg.append("clipPath").attr("id", `${id}-clip`).append("rect");
    this.legendLayer = this.svg.append("g").attr("class", "legend");
    this.frame = this.svg.append("g");
    this.axes = this.frame.append("g").attr("class", "axes");
    this.marks = this.frame.append("g").attr({"class": "marks", "clip-path": `url(#${id}-clip)`});
    this.caption = this.figure.append("figcaption");
    this.resize(height, legendRows);
  }

  resize(height, legendRows) {
    this.top = 10 + legendRows * 18;
    this.height = height;
    this.outerHeight = this.top + height + 42;
    this.svg.attr("viewBox", `0 0 ${this.outerWidth} ${this.outerHeight}`);
    this.frame.attr("transform", `translate(${this.left},${this.top})`);
    this.clip.attr({y: -5, width: this.width + 1, height: height + 5});
  }

  /** Replaces the drawing with a sentence. */
  explainAbsence(text) {
    this.figure.selectAll("svg, button, .controls").remove();
    this.caption.attr("class", "empty").text(text);
  }

  /** Clears the marks, draws the axes, and returns their scales. */
  begin(xAxis, yAxis) {
    const {width, height, axes} = this;
    const x = xAxis.scale.range([0, width]);
    const y = yAxis.scale.range([height, 0]);
    this.marks.selectAll("*").remove();
    axes.selectAll("*").remove();
    const line = (d, stroke) => axes.append("path").attr({d, stroke, "fill": "none"});
    const text = (words, attributes) => axes.append("text").text(words).attr("text-anchor", "middle").attr(attributes);
    for (const [value, words] of xAxis.ticks) {
      if (!xAxis.plain) line(`M${x(value)} 0V${height}`, COLORS.grid);
      line(`M${x(value)} ${height}v4`, COLORS.ink);
      text(words, {"class": "x-tick", "x": x(value), "y": height + 17});
    }
    for (const [value, words] of yAxis.ticks) {
      if (!yAxis.plain) line(`M0 ${y(value)}H${width}`, COLORS.grid);
      line(`M-4 ${y(value)}h4`, COLORS.ink);
      text(words, {"class": "y-tick", "x": -7, "y": y(value) + 4, "text-anchor": "end"});
    }
    line(`M0 0V${height}H${width}`, COLORS.ink);
    text(xAxis.label, {x: width / 2, y: height + 36});
    const clearance = Math.min(this.left - 12, 22 + 7 * (d3.max(yAxis.ticks, ([, words]) => words.length) || 0));
    text(yAxis.label, {transform: `translate(${-clearance},${height / 2}) rotate(-90)`});
    return [x, y];
  }

  fill(name, color, d) {
    return this.marks.append("path").attr({"data-series": name, "fill": color, d});
  }

  stroke(name, color, d, dashes = null) {
    return this.marks.append("path").attr({
      "data-series": name, "fill": "none", "stroke": color, "stroke-width": 1.8, "stroke-dasharray": dashes, d,
    });
  }

  /** `items` are [name, colour, dashes]. They wrap, and the chart grows to hold them. */
  legend(items) {
    this.legendLayer.selectAll("*").remove();
    let [x, row] = [this.left, 0];
    for (const [name, color, dashes] of items) {
      const item = this.legendLayer.append("g");
      item.append("path").attr({"d": "M0 -4h14", "stroke": color, "stroke-width": dashes ? 3 : 9, "stroke-dasharray": dashes});
      const length = 36 + item.append("text").attr("x", 19).text(shorten(name, 64)).node().getComputedTextLength();
      if (x > this.left && x + length > this.outerWidth) [x, row] = [this.left, row + 1];
      item.attr("transform", `translate(${x},${14 + row * 18})`);
      x += length;
    }
    this.resize(this.height, items.length > 0 ? row + 1 : 0);
  }

  /** `describe` gets the pointer's place in the frame, and returns text or nothing. */
  onHover(describe) {
    const tip = d3.select("#tip");
    this.svg.on("mousemove.tip", () => {
      const [x, y] = d3.mouse(this.frame.node());
      const text = x >= 0 && x <= this.width && y >= 0 && y < this.height && describe(x, y);
      const left = Math.min(d3.event.clientX + 14, window.innerWidth - 260);
      tip.text(text || "").style({display: text ? "block" : "none", left: `${left}px`, top: `${d3.event.clientY + 14}px`});
    }).on("mouseleave.tip", () => tip.style("display", "none"));
  }

  download() {
    const copy = d3.select(this.svg.node().cloneNode(true)).attr({width: this.outerWidth, height: this.outerHeight});
    // XML has no way to write most control characters.
    const text = new XMLSerializer().serializeToString(copy.node()).replace(/[^\t\n\r -\uFFFD]/g, " ");
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([text], {type: "image/svg+xml"}));
    link.download = `${this.id}.svg`;
    link.click();
  }
}
