from infrastructure.errors import ROOT

SHORT = {
    "total_steps": 48,
    "demonstrations": 2,
    "discriminator_hidden": (4,),
    "discriminator_batch_size": 8,
    "reward_from": str(ROOT / "tests/stored/airl-run-format-1"),
}
