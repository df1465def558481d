# Type checkers read this file, as they cannot follow `__getattr__` in __init__.py. It has the same names.
from bpe_explorer.api import Audit as Audit
from bpe_explorer.api import Boundary as Boundary
from bpe_explorer.api import Check as Check
from bpe_explorer.api import Diff as Diff
from bpe_explorer.api import Explanation as Explanation
from bpe_explorer.api import Lengths as Lengths
from bpe_explorer.api import Merge as Merge
from bpe_explorer.api import PlacedToken as PlacedToken
from bpe_explorer.api import Split as Split
from bpe_explorer.api import Step as Step
from bpe_explorer.api import Token as Token
from bpe_explorer.api import Tokenizer as Tokenizer
from bpe_explorer.api import load as load
from bpe_explorer.api import train as train
from bpe_explorer.core.base.errors import UserError as UserError

__version__: str
