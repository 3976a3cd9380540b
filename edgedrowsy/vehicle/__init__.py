"""In a vehicle: MQTT, CAN, evidence clips and systemd's notices."""
