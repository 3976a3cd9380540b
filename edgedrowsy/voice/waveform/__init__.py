"""CNNs on the raw waveform."""
