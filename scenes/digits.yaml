# Draw a digit with the mouse, and a small classifier reads it as you go.
version: 1
window: {width: 640, height: 360, highDpi: true}
scripts: [../behaviours/gallery]
objects:
  - name: Main Camera
    components:
      - Camera: {backgroundColor: "#151a2d"}
      - Caption: {title: Reading a digit, hint: "Draw with the mouse. Space or the right button clears."}

  - name: Pad
    components:
      - SketchPad:
          examples:
            - [[30, 26, 48, 15, 66, 25, 60, 41, 45, 47, 45, 47, 66, 54, 68, 73, 48, 83, 29, 73]]  # 3
            - [[28, 21, 50, 20, 73, 18, 73, 18, 56, 48, 45, 82], [40, 52, 70, 50]]  # 7
            - [[30, 32, 46, 16, 66, 24, 60, 50, 29, 80, 29, 80, 50, 77, 74, 79]]  # 2
            - [[66, 24, 48, 15, 34, 28, 50, 47, 67, 68, 49, 83, 31, 69, 50, 47, 66, 24]]  # 8
            - [[44, 16, 27, 58, 27, 58, 75, 56], [62, 30, 58, 83]]  # 4
            - [[53, 16, 34, 28, 29, 58, 45, 82, 66, 68, 70, 36, 57, 17, 46, 21]]  # 0
            - [[70, 17, 38, 19, 38, 19, 33, 46, 33, 46, 54, 42, 69, 60, 55, 81, 30, 76]]  # 5
            - [[67, 24, 48, 16, 32, 31, 44, 47, 67, 28, 67, 28, 65, 60, 52, 83]]  # 9
            - [[36, 33, 55, 16, 55, 16, 52, 83]]  # 1
            - [[63, 16, 41, 32, 32, 62, 47, 83, 67, 70, 57, 51, 34, 62]]  # 6

  - name: Reader
    components:
      - DigitReader: {pad: Pad, modelAsset: models/digits.onnx}
