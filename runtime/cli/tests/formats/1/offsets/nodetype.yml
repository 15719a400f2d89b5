name: archive
