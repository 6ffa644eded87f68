// The tests share one Cistern, which CISTERN_ADDRESS names.
export default { test: { fileParallelism: false, testTimeout: 60_000 } };
