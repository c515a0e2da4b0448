/* global timeUnit, shorten */
/* exported linearAxis, timeAxis, logAxis, namedAxis */

// An axis is a scale, its ticks as [value, text], and a label.

function linearAxis(domain, label, count = 6, wholeOnly = false) {
  const scale = d3.scale.linear().domain(domain);
  const ticks = scale.ticks(count).filter(tick => !wholeOnly || Number.isInteger(tick));
  const isHuge = d3.min(domain) === 0 && d3.max(domain) >= 1e7;
  const format = isHuge ? d3.format("s") : wholeOnly ? d3.format(",d") : scale.tickFormat(count);
  return {scale, label, ticks: ticks.map(tick => [tick, format(tick)])};
}

function timeAxis(domain, label, count) {
  const unit = timeUnit(d3.max(domain));
  const {ticks} = linearAxis(domain.map(seconds => seconds / unit.size), "", count);
  return {
    scale: d3.scale.linear().domain(domain),
    label: `${label} (${unit.name})`,
    ticks: ticks.map(([tick, text]) => [tick * unit.size, text]),
  };
}

function logAxis(domain, label) {
  const powers = d3.range(Math.ceil(Math.log10(domain[0])), Math.floor(Math.log10(domain[1])) + 1);
  const stride = Math.ceil(powers.length / 7);
  const ticks = powers.filter((power, index) => index % stride === 0).map(power => Number(`1e${power}`));
  return {scale: d3.scale.log().domain(domain), label, ticks: ticks.map(tick => [tick, d3.format(",")(tick)])};
}

/** Name number i fills the stretch from i to i + 1. */
function namedAxis(names, domain, label, longest = 22) {
  const ticks = names.map((name, index) => [index + 0.5, shorten(name, longest)]);
  const shown = ticks.filter(([at]) => at > d3.min(domain) && at < d3.max(domain));
  return {scale: d3.scale.linear().domain(domain), label, ticks: shown, plain: true};
}
