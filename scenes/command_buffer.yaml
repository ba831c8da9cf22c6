# A fair on a pier, drawn in flat colours and turned to neon by a network that runs in a command buffer.
version: 1
window: {width: 640, height: 360}
scripts: [../behaviours/gallery, ../behaviours/scenery]
objects:
  - name: Night
    components:
      - Atmosphere: {ambientLight: white}
      - Caption: {title: A model in a command buffer, hint: "Drag to look round · hold Space for the camera's picture"}

  - name: Orbit
    position: [0, 4, 0]
    rotation: [0, -12, 0]
    components:
      - DragToTurn: {pitchRange: [-3, 50]}
    children:
      - name: Main Camera
        position: [0, 0, -26]
        components:
          - Camera: {backgroundColor: black, fieldOfView: 40}
          - Sway: {distance: [1.5, 0, 0], period: 24}
          - Neon: {modelAsset: models/neon.onnx}

  - name: Wheel
    position: [2.5, 6.6, 0]
    components:
      - FerrisWheel:
          spokes: "#3050ff"
          rim: &cyan "#10e0ff"
          colors: [&pink "#ff2090", &amber "#ffb010", &lime "#50ff40"]
      - Spin: {degreesPerSecond: [0, 0, -9]}
      - Reflection: &reflection {water: black, strength: 0.22}

  - name: Pier
    components:
      - Reflection: *reflection
    children:
      - {name: Deck, position: [0, 0.3, 0], scale: [29, 0.3, 0.6], components: [MeshRenderer: {color: &violet "#9030ff"}]}
      - {name: Left Leg, position: [1, 3.5, 0.4], rotation: [0, 0, -26], scale: &leg [0.2, 6.9, 0.2], components: [MeshRenderer: {color: *violet}]}
      - {name: Right Leg, position: [4, 3.5, 0.4], rotation: [0, 0, 26], scale: *leg, components: [MeshRenderer: {color: *violet}]}
      - {name: Big Top, position: [-7.4, 0.45, 0], scale: [3.6, 3.6, 3.6], components: [BigTop: {colors: [*pink, "#100008"]}]}
      - {name: Booth, position: [11, 0.45, 0], scale: [2, 2.2, 2], components: [BigTop: {colors: [*amber, "#100800"]}]}
      - {name: Kiosk, position: [-13.2, 0.45, 0], scale: [1.3, 1.7, 1.3], components: [BigTop: {colors: [*lime, "#001000"]}]}

  - name: Moon
    position: [-36, 20, 40]
    scale: [6, 6, 6]
    components:
      - MeshRenderer: {mesh: Sphere, color: "#ffe8a0"}
  - name: Hills
    components:
      - MountainRing: {radius: 110, height: 15, peaks: 22, color: "#101850", seed: 4}
  - name: Ripples
    position: [0, 0, -3]
    components:
      - Ripples: {count: 40, radius: 16, color: "#083050"}
