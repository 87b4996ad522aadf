"""One SELECT over Datasets: `statement` checks it, and `sandbox` runs it in a `worker` process."""
