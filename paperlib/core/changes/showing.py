"""Telling the statements that only show results from those that may change them. In doubt, they may."""

import ast
import re

from paperlib.core.changes import is_within
from paperlib.core.changes.modules import Meaning, Modules, Place
from paperlib.core.changes.statements import Use

_SHOWING = (
    *("builtins.print", "builtins.display", "IPython.display", "pprint", "paperlib.publish.display"),
    *("matplotlib", "mpl_toolkits", "plotly", "seaborn"),
)
_CALCULATING = ("math", "numpy", "pandas", "scipy.special", "statistics", "textwrap", "json.dumps")
_BUILTINS = "abs all any bool dict enumerate float format int isinstance len list max min range repr reversed"
_PURE = tuple(f"builtins.{name}" for name in f"{_BUILTINS} round set sorted str sum tuple type zip".split())
_EXCEPTIONS = re.compile(
    r"\b(random|catplot|stripplot|copyto|fill_diagonal|place|put\w*|at|seterr|set_option)\b"
)
_WRITING = re.compile(
    r"open|save\w*|dump|imsave|tofile|write\w*|to_(csv|excel|feather|hdf|json|netcdf|parquet|pickle|sql)"
    r"|copyfile|move|system|run|call|check_call|check_output|Popen|get_ipython"
)
_SEEN = {
    "open",
    "write",
    "writelines",
    "write_text",
    "write_bytes",
    "writerow",
    "writerows",
    "dump",
    "to_csv",
}
# Methods of figures, tables, arrays and text that leave their object's data as it is.
_READING = re.compile(
    r"""(add_(patch|subplot|trace|prefix|suffix|axes|artist)|annotate|ax[hv]?(line|span)|axis|barh?|boxplot|claim
    |colorbar|contourf?|errorbar|fill_between|grid|hist|[hv]lines|imshow|invert_[xy]axis|legend|loglog|margins
    |pcolormesh|plot|scatter|semilog[xy]|show|stackplot|subplots|sup(title|[xy]label)|text|tick_params|bar_label
    |set_([xy]\w+|title|aspect|axis_off|visible|index|axis|caption|m(aj|in)or_(locator|formatter))|tight_layout
    |twin[xy]|update_(layout|[xy]axes|traces)|get_legend\w*|minorticks_off|pie|line|background_gradient
    |abs|agg|apply|all|any|arg(max|min|sort)|assign|astype|between|clip|copy|corr|count|cumsum|describe|diff|dot|drop
    |drop(na|level|_duplicates)|fillna|first|flatten|get|groupby|head|idx(max|min)|info|is(in|na)|item|items
    |iterrows|itertuples|join|keys|last|map|mask|max|mean|median|melt|merge|min|n(largest|smallest|unique)|notna
    |pivot(_table)?|quantile|query|rank|ravel|reindex|rename(_axis)?|reset_index|reshape|rolling|round|sem|size
    |sort_(index|values)|squeeze|stack|std|sum|tail|to_?(dict|frame|list|numpy|string|array)|transpose|unique
    |unstack|value_counts|values|var|where|xs|cpu|detach|numpy|most_common|top_words
    |capitalize|(starts|ends)with|format|index|lower|partition|remove(pre|suf)fix|split|strip|title|upper)""",
    re.VERBOSE,
)
_AXIS_SETTING = re.compile(r"[xy](label|lim|scale|ticks|ticklabels)|title|aspect")
_ITERATORS = (
    "itertools",
    *(f"builtins.{name}" for name in ["iter", "map", "filter", "zip", "enumerate", "reversed", "open"]),
)


class Judge:
    """Judges statements by what they call. `own_methods` are names that the user's classes define."""

    def __init__(self, modules: Modules, own_methods: set[str]) -> None:
        self._modules, self._own_methods = modules, own_methods
        self._verdicts: dict[Place, bool] = {}

    def is_inert(self, place: Place) -> bool:
        """Say whether executing a statement does no more than bind names and show things."""
        node = place.statement.node
        if not place.statement.is_definition:
            checks = any(isinstance(part, ast.Assert | ast.Raise) for part in ast.walk(node))
            return not checks and self._only_reads(place)
        # A decorator or a base class of the user's may keep a register of what is defined.
        parts = [
            *getattr(node, "decorator_list", []),
            *getattr(node, "bases", []),
            *getattr(node, "keywords", []),
        ]
        names = {part.id for outer in parts for part in ast.walk(outer) if isinstance(part, ast.Name)}
        meanings = (meaning for use, meaning in self._modules.meanings(place) if use.path[0] in names)
        registers = any(not module.is_paperlib for meaning in meanings for module, _ in meaning.places)
        # Its defaults, and a class's body outside its methods, run at once.
        at_once = [node.args] if hasattr(node, "args") else getattr(node, "body", [])
        at_once = [part.args if isinstance(part, ast.FunctionDef) else part for part in at_once]
        calls = any(isinstance(inner, ast.Call) for part in at_once for inner in ast.walk(part))
        return not registers and not calls

    def shows(self, place: Place) -> bool:
        """Say whether a statement prints, draws or displays something itself."""
        return any(is_within(meaning.library, *_SHOWING) for _, meaning in self._modules.meanings(place))

    def may_write(self, place: Place, unseen: bool = False) -> bool:
        """Say whether a statement may itself write a file, or do so `unseen` by Python's audit hooks."""
        names = {
            use.path[-1] for use in place.statement.uses if use.action == "call"
        } | place.statement.methods
        return any(map(_WRITING.fullmatch, names - _SEEN if unseen else names))

    def _only_reads(self, place: Place) -> bool:
        if place not in self._verdicts:
            self._verdicts[place] = False  # for a function that calls itself
            self._verdicts[place] = (
                not place.statement.acts
                and not self.may_write(place)
                and all(self._is_reading(method, place) for method in place.statement.methods)
                and all(self._is_harmless(place, *pair) for pair in self._modules.meanings(place))
            )
        return self._verdicts[place]

    def _is_reading(self, method: str, place: Place) -> bool:
        if method == "set":  # of a figure's axes, or of anything
            calls = [node for node in ast.walk(place.statement.node) if isinstance(node, ast.Call)]
            calls = [call for call in calls if getattr(call.func, "attr", None) == method]
            return all(
                any(_AXIS_SETTING.fullmatch(word.arg or "") for word in call.keywords) for call in calls
            )
        return bool(_READING.fullmatch(method)) and method not in self._own_methods

    def _is_harmless(self, user: Place, use: Use, meaning: Meaning) -> bool:
        if name := meaning.library:
            if _EXCEPTIONS.search(name) or is_within(name, "paperlib.runner"):
                return False
            if is_within(name, *_SHOWING):
                return True
            if use.action == "call" and name.startswith("builtins.") and name.count(".") > 1:
                return self._is_reading(use.path[-1], user)  # of a parameter
            return use.action == "read" or (use.action == "call" and is_within(name, *_CALCULATING, *_PURE))
        if use.action == "write" or any(map(self._is_iterator, meaning.places)):
            return False
        if use.action == "call" and meaning.attributes:
            is_drawing = all(is_within(self._maker(place).library, *_SHOWING) for place in meaning.places)
            return is_drawing or self._is_reading(use.path[-1], user)
        return all(
            self._only_reads(place) and not getattr(place.statement.node, "decorator_list", None)
            if place.statement.is_function
            else use.action == "read"
            for place in meaning.places
        )

    def _is_iterator(self, place: Place) -> bool:
        """Say whether a statement binds something that looking at it uses up."""
        maker = self._maker(place)
        functions = (statement.node for _, statement in maker.places if statement.is_function)
        yields = any(
            isinstance(part, ast.Yield | ast.YieldFrom) for node in functions for part in ast.walk(node)
        )
        is_generator = isinstance(getattr(place.statement.node, "value", None), ast.GeneratorExp)
        return is_generator or yields or is_within(maker.library, *_ITERATORS)

    def _maker(self, place: Place) -> Meaning:
        """Return the function whose result a statement assigns, if that is what it does."""
        match place.statement.node:
            case ast.Assign(_, ast.Call(function)):
                name = ast.unparse(function)
                meanings = self._modules.meanings(place)
                return next((meaning for use, meaning in meanings if ".".join(use.path) == name), Meaning())
        return Meaning()
