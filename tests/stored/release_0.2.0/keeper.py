class Keeper:
    def __init__(self, game, num_players, seed):
        self.needs = {}

    def reset(self):
        pass

    def act(self, observation):
        return int(observation["action_mask"].argmax()) if isinstance(observation, dict) else 0.0
