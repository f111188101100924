from .convolution import Convolution as Convolution
from .kernel import Kernel as Kernel
from .kernel import find_kernel as find_kernel
from .workspace import Workspace as Workspace
