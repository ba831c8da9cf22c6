name: Koi
components:
  - Koi: {colors: ["#ff6a1e", "#ff8428", "#f0421c", "#fff4e4", "#fff4e4", "#ffc23c"]}
  - Agent
