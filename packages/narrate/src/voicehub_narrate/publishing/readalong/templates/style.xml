<style>.-epub-media-overlay-active { background-color: #fe8; color: #000 }</style>
