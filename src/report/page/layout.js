/* exported addHeadlines, addFigure, addSelect */

// Text reaches the page only through `.text()`, so a name from a trace is never read as markup.

/** `figures` are [name, text]. */
function addHeadlines(title, subtitle, figures) {
  document.title = `${title} · trainyard`;
  const header = d3.select("main").append("header");
  header.append("h1").text(title);
  header.append("p").text(subtitle);
  const items = d3.select("main").append("dl").attr("class", "headlines").selectAll("div").data(figures).enter().append("div");
  items.append("dt").text(([name]) => name);
  items.append("dd").text(([, text]) => text);
}

function addFigure(id, title, wide) {
  const figure = d3.select("main").append("figure").attr("id", id).classed("wide", Boolean(wide));
  figure.append("div").attr("class", "bar").append("h2").text(title);
  return figure;
}

/** A labelled menu of `names`. `onChange` gets the position of the chosen one. */
function addSelect(parent, label, names, chosen, onChange) {
  const select = parent.append("label").text(label).append("select").attr("name", label);
  select.selectAll("option").data(names).enter().append("option").text(name => name);
  select.property("selectedIndex", chosen).on("change", () => onChange(select.property("selectedIndex")));
}
