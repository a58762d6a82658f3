"""A fast decoder beneath the long-form loop of openai-whisper."""
