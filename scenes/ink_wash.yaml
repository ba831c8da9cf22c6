# A lake among mountains, drawn with plain shapes and painted in ink by a neural network.
version: 1
window: {width: 640, height: 360}
scripts: [../behaviours/scenery]
objects:
  - name: Daylight
    rotation: [35, 55, 0]
    components:
      - Light: {intensity: 0.65}
      - Atmosphere:
          ambientLight: "#808080"
          fogColor: &paper "#f6f3ea"
          fogStartDistance: 19
          fogDensity: 0.006
          mistDensity: 0.06
          mistHeight: 2.6

  # What is in here turns with the camera, so that it stays in the picture.
  - name: Orbit
    components:
      - Spin: {degreesPerSecond: [0, -3, 0]}
    children:
      - name: Main Camera
        position: [-6, 3.6, -29]
        rotation: [-3.5, 0, 0]
        components:
          - Camera: {backgroundColor: *paper, fieldOfView: 38}
          - NeuralEffect: {modelAsset: models/ink-wash.onnx}
      - name: Sun
        position: [-78, 73, 230]
        scale: [29, 29, 29]
        components:
          - MeshRenderer: {mesh: Sphere, color: "#e8452c", unlit: true}
      - name: Birds
        position: [-4.5, 11.4, 0]
        scale: [0.75, 0.75, 0.75]
        components:
          - Flock: {birds: 5}
          - Sway: {distance: [2, 0.4, 0], period: 31}
      - name: Ripples
        position: [-6, 0, -5]
        components:
          - Ripples: {count: 30, radius: 14, color: "#dedcd6"}
      - name: Boat
        position: [-11, 0, -8]
        components:
          - Sway: {distance: [1.5, 0, 0], period: 40}
          - Reflection: &reflection {water: *paper, strength: 0.2}
        children:
          - name: Hull
            position: [0, 0.12, 0]
            scale: [3.2, 0.32, 0.7]
            components:
              - MeshRenderer: {mesh: Sphere, color: &timber "#221a16"}
          - name: Awning
            position: [0.35, 0.3, 0]
            rotation: [0, 0, 90]
            scale: [0.7, 0.5, 0.6]
            components:
              - MeshRenderer: {mesh: Cylinder, color: "#8c7b58"}
          - name: Boatman
            position: [-0.85, 0.2, 0]
            components:
              - Sway: {degrees: [0, 0, 7], period: 3.5}
            children:
              - name: Coat
                position: [0, 0.35, 0]
                scale: [0.24, 0.38, 0.24]
                components:
                  - MeshRenderer: {mesh: Capsule, color: *timber}
              - name: Hat
                position: [0, 0.82, 0]
                scale: [0.56, 0.18, 0.56]
                components:
                  - MeshRenderer: {mesh: Cone, color: *timber}
              - name: Pole
                position: [-0.35, 0.45, -0.3]
                rotation: [0, 0, -35]
                scale: [0.045, 2, 0.045]
                components:
                  - MeshRenderer: {mesh: Cube, color: *timber}

  - name: Mountains
    components:
      - MountainRing: {radius: 48, height: 8.5, peaks: 19, color: "#1c2a26", seed: 3}
      - MountainRing: {radius: 85, height: 24, peaks: 27, color: "#44565c", seed: 5}
      - MountainRing: {radius: 215, height: 66, peaks: 23, color: "#d4dce4", seed: 2}

  - name: Island
    rotation: [0, -15, 0]
    components:
      - Reflection: *reflection
    children:
      - {name: Summit, scale: [3.2, 4, 3.2], components: [Crag: {color: &rock "#5c5a52", seed: 1}]}
      - {name: Shoulder, position: [3.4, 0, 0], scale: [2.4, 2.5, 2.2], components: [Crag: {color: *rock, seed: 2}]}
      - {name: Ledge, position: [-3, 0, 0.6], scale: [2.2, 1.7, 2.4], components: [Crag: {color: *rock, seed: 3}]}
      - {name: Shelf, position: [0.5, 0, 3.4], scale: [2, 2, 2], components: [Crag: {color: *rock, seed: 4}]}
      - {name: Boulder, position: [-1, 0, -3.8], scale: [1.2, 0.8, 1], components: [Crag: {color: *rock, seed: 5}]}
      - {name: Stone, position: [-6.4, 0, -1], scale: [0.7, 0.45, 0.6], components: [Crag: {color: *rock, seed: 6}]}
      - {name: Pagoda, position: [0, 4, 0], rotation: [0, 35, 0], scale: [1.2, 1.2, 1.2], components: [Pagoda]}
      - {name: Tall Pine, position: [3.9, 2.4, 0], scale: [5, 5, 5], components: [Pine: {lean: 0.3, seed: 1}]}
      - name: Leaning Pine
        position: [-3.3, 1.6, 0.4]
        rotation: [0, 180, 0]
        scale: [3.8, 3.8, 3.8]
        components: [Pine: {lean: 0.55, seed: 2}]
      - name: Young Pine
        position: [0.6, 1.9, 3.8]
        rotation: [0, -90, 0]
        scale: [3.4, 3.4, 3.4]
        components: [Pine: {lean: 0.35, seed: 3}]
