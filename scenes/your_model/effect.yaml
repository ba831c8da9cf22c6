# Your image-to-image model on the webcam: style transfer, denoising, depth or edges.
#
#   run-scene your_model/effect --set "Main Camera/NeuralEffect.modelAsset=my.onnx"
#
# Add `--webcam clip.mp4` to use a video or a picture, and `--record out.mp4` to keep the result. Or copy this file and
# fill it in. docs/stock-behaviours.md explains every field.
window: {width: 640, height: 480}
objects:
  - name: Main Camera
    components:
      - Camera:
          backgroundTexture: {webcam: 0}   # or a picture or video: photo.png, clip.mp4
          backgroundFit: Crop
      - NeuralEffect:
          # modelAsset: my.onnx
          backend: GPUCompute

          # How the model wants its picture. Its layout, channels and size are read from the file.
          # inputRange: [0, 255]         # black and white; [0, 1] by default
          # mean: [0.485, 0.456, 0.406]  # then (value - mean) / std, as for ImageNet
          # std: [0.229, 0.224, 0.225]
          # channelOrder: BGR
          # inputSize: Frame             # or [640, 480], for a model that works at sizes it does not declare

          # outputRange: Auto            # each frame's extremes, as for depth; or two numbers
