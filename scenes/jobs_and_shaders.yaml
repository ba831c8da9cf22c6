# An endless map. A job makes the land, a compute shader makes the clouds, and a network paints the two together.
# It needs compute shaders, and so OpenGL 4.4, which a Mac does not have.
version: 1
window: {width: 640, height: 360}
scripts: [../behaviours/gallery]
objects:
  - name: Main Camera
    components:
      - Camera
      - Islands: {modelAsset: models/islands.onnx, cloudShader: shaders/clouds.compute, seed: 4}
      - Caption: {title: Land from a job and clouds from a shader, hint: Arrows fly · drag for tide and weather}
