import os

# Hugging Face's libraries read these on import. They then ask the hub for the model, and for nothing else.
os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_UPDATE_CHECK="1")
