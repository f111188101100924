"""All that knows vLLM or SGLang. Families build on it, and the driver never imports it."""
