/* global showRun, showSweep */

const results = JSON.parse(document.getElementById("data").textContent);
(results.kind === "sweep" ? showSweep : showRun)(results);
