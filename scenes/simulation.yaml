# Particles on a strange attractor. Their step is a model written with Functional, and they are drawn from its output.
version: 1
window: {width: 640, height: 360, highDpi: true}
scripts: [../behaviours/gallery, ../behaviours/scenery]
objects:
  - name: Particles
    components:
      - Attractor
      - Caption: {title: A simulation that stays on the GPU, hint: Drag to look round · Space scatters}

  - name: Orbit
    position: [0, 0.5, 0]
    rotation: [28, 0, 0]
    components: [DragToTurn]
    children:
      - name: Main Camera
        position: [-0.35, 0, -5.4]
        components:
          - Camera: {backgroundColor: "#090a18", fieldOfView: 36}
          - Afterglow: {material: shaders/afterglow.frag, halfLife: 0.12}
