from pawl_harbor.agent import Pawl

__all__ = ["Pawl"]
