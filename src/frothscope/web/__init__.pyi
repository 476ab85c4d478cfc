from ._passwords import hash_password as hash_password
from ._plant import serve_plant as serve_plant
from ._workbench import serve_workbench as serve_workbench
