# Koi that circle a lure. One network steers them all, through the stock AgentPolicy.
version: 1
window: {width: 640, height: 360, highDpi: true}
scripts: [../behaviours/gallery, ../behaviours/scenery]
objects:
  - name: Main Camera
    position: [0, 10, -0.4]
    rotation: [90, 0, 0]
    components:
      - Camera: {backgroundColor: black, orthographic: true, orthographicSize: 6}
      - Shaded: {material: shaders/pond.frag}
      - Caption: {title: 300 fish and one network, hint: The mouse leads · press to scare · Space turns}

  - name: School
    components:
      - AgentPolicy:
          modelAsset: models/koi.onnx
          observations: [Velocity, TargetDirection, TargetDistance, Constants]
          target: Lure
          decisionPeriod: 4
          action: Accelerate
          strength: 14
          drag: 1
          faceVelocity: true
      - School: {fish: prefabs/koi.yaml, lure: Lure, camera: Main Camera}

  - name: Lure
    position: [0, 0.5, 0]
    scale: [0.3, 0.3, 0.3]
    components:
      - MeshRenderer: {mesh: Sphere, color: "#fff0b0", unlit: true}

  - name: Lilies
    position: [0, 1, 0]
    components:
      - Sway: {distance: [0.12, 0, 0.06], degrees: [0, 0.6, 0], period: 9}
    children:
      - {name: Pad, position: [-8.9, 0, 3.7], rotation: [0, 130, 0], scale: [1.5, 1, 1.5], components: [LilyPad]}
      - {name: Pad, position: [-6.6, 0, 5], rotation: [0, 250, 0], scale: [0.8, 1, 0.8], components: [LilyPad]}
      - {name: Pad, position: [-9.7, 0, 1], rotation: [0, 20, 0], scale: [0.9, 1, 0.9], components: [LilyPad]}
      - {name: Pad, position: [8.8, 0, -3.2], rotation: [0, 300, 0], scale: [1.4, 1, 1.4], components: [LilyPad]}
      - {name: Pad, position: [9.6, 0, -0.6], rotation: [0, 70, 0], scale: [0.75, 1, 0.75], components: [LilyPad]}
      - {name: Pad, position: [7.9, 0, 4.3], rotation: [0, 200, 0], scale: [0.6, 1, 0.6], components: [LilyPad]}
