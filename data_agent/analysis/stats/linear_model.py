"""Least squares on a table's columns: the terms, the fit and its diagnostics."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from data_agent.analysis.stats.dependence import DesignEffect, Members
from data_agent.analysis.stats.significance import ALPHA, t_margin
from data_agent.core.errors import DataAgentError

MOST_TERMS = 100
_MOST_LEVELS = 50
_REDUNDANT = 1e-11  # of a term's length, left once the earlier terms are taken out
_ILL_CONDITIONED = 1e11  # past this, fewer than five digits of a coefficient can be trusted
_POWERS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass(frozen=True)
class ModelTerm:
    column: str | None  # None for the intercept
    power: int = 1
    level: str | None = None  # a label, measured against `reference`
    reference: str | None = None

    @property
    def name(self) -> str:
        if self.level is not None:
            return f"{self.column} = {self.level}"
        return f"{self.column}{str(self.power).translate(_POWERS) if self.power > 1 else ''}"


@dataclass(frozen=True)
class Model:
    terms: list[ModelTerm]
    dropped: list[ModelTerm]  # each is fixed by the others
    fit: Any  # statsmodels' result, on terms divided by `scales`
    scales: np.ndarray
    designs: list[DesignEffect]  # of each term
    design: DesignEffect  # of all but the intercept together

    @property
    def coefficients(self) -> np.ndarray:
        return self.fit.params / self.scales

    @property
    def errors(self) -> np.ndarray:
        return self.fit.bse / self.scales * np.sqrt([design.inflation for design in self.designs])

    @property
    def p_values(self) -> list[float]:
        tests = zip(self.designs, self.fit.pvalues, self.fit.tvalues, strict=True)
        return [design.p_value(float(p_value), 1, t**2) for design, p_value, t in tests]

    @property
    def p_value(self) -> float:
        """Of the model as a whole."""
        terms = round(self.fit.df_model)
        return (
            0.0
            if self.exact
            else self.design.p_value(float(self.fit.f_pvalue), terms, self.fit.fvalue * terms)
        )

    def margin(self, at: int) -> float:
        """Half the width of a coefficient's 95% interval."""
        return t_margin(self.errors[at], min(self.fit.df_resid, self.designs[at].degrees))

    @property
    def exact(self) -> bool:
        return bool(self.fit.ssr <= 1e-22 * self.fit.uncentered_tss)

    def predict(self, design: dict[ModelTerm, np.ndarray]) -> np.ndarray:
        return np.column_stack([design[term] for term in self.terms]) @ self.coefficients


def design_terms(rows: pd.DataFrame, degree: int, intercept: bool) -> dict[ModelTerm, np.ndarray]:
    """Numbers enter with their powers, dates as days since the first, labels against the commonest."""
    design = {ModelTerm(None): np.ones(len(rows))} if intercept else {}
    has_constant = intercept
    for name, values in rows.items():
        if values.dtype.kind == "M":
            values = (values - values.min()) / pd.Timedelta(days=1)
        if values.dtype.kind == "f":
            design |= {
                ModelTerm(str(name), power): values.to_numpy() ** power for power in range(1, degree + 1)
            }
        else:
            text = values.astype(str)
            levels = list(text.value_counts().index)
            if len(levels) > _MOST_LEVELS:
                raise DataAgentError("statistics.too_many_labels", column=name, limit=_MOST_LEVELS)
            reference = levels.pop(0) if has_constant and levels else None
            has_constant = True
            design |= {
                ModelTerm(str(name), 1, level, reference): (text == level).to_numpy(float)
                for level in sorted(levels)
            }
        if len(design) > MOST_TERMS:
            raise DataAgentError("regression.too_many_terms", limit=MOST_TERMS)
    return design


def fit_model(target: np.ndarray, design: dict[ModelTerm, np.ndarray], members: Members) -> Model:
    from statsmodels.regression.linear_model import OLS

    if len(target) <= len(design):
        raise DataAgentError("regression.too_few_rows", count=len(target), terms=len(design))
    # Terms of equal length keep the digits that very unequal ones (x and x⁵) would lose.
    matrix = np.column_stack(list(design.values()))
    scales = np.linalg.norm(matrix, axis=0)
    if not np.isfinite(scales).all():
        raise DataAgentError("regression.ill_conditioned")
    matrix = matrix / np.where(scales > 0, scales, 1)
    kept = np.abs(np.diag(np.linalg.qr(matrix, mode="r"))) > _REDUNDANT
    terms = [term for term, keep in zip(design, kept, strict=True) if keep]
    if not any(term.column for term in terms):
        raise DataAgentError("regression.nothing_varies")
    fit = OLS(target, matrix[:, kept], hasconst=ModelTerm(None) in terms).fit()
    if np.linalg.cond(matrix[:, kept]) > _ILL_CONDITIONED:
        raise DataAgentError("regression.ill_conditioned")
    allow = partial(members.of_terms, fit.model.exog, errors=fit.resid)
    covariance = fit.normalized_cov_params
    designs = [allow(covariance[:, [at]]) for at in range(len(terms))]
    together = allow(covariance[:, [bool(term.column) for term in terms]])
    return Model(terms, [term for term in design if term not in terms], fit, scales[kept], designs, together)


def diagnose(model: Model) -> tuple[dict[str, float], list[str]]:
    """The figures, by heading, and the names of the assumptions that they put in doubt."""
    from statsmodels.stats.diagnostic import het_breuschpagan
    from statsmodels.stats.stattools import durbin_watson, jarque_bera

    residuals, matrix = model.fit.resid, model.fit.model.exog
    if model.exact or model.fit.df_resid < 5:
        return {}, []
    _, normal_p, skew, kurtosis = jarque_bera(residuals)
    varying = matrix[:, np.ptp(matrix, axis=0) > 0]
    spread_statistic, spread_p, *_ = het_breuschpagan(
        residuals, np.column_stack([np.ones(len(matrix)), varying])
    )
    leverage = np.einsum("ij,ji->i", matrix, model.fit.model.pinv_wexog).clip(max=1 - 1e-9)
    cooks = residuals**2 * leverage / (matrix.shape[1] * model.fit.mse_resid * (1 - leverage) ** 2)
    # A number's own powers always overlap, and that is no fault.
    plain = matrix[
        :, [bool(term.column) and term.power == 1 for term in model.terms] & (np.ptp(matrix, axis=0) > 0)
    ]
    inflation = np.diag(np.linalg.pinv(np.corrcoef(plain.T))).max() if plain.shape[1] > 1 else 1.0
    figures = {
        "jarque_bera_p": normal_p,
        "breusch_pagan_p": spread_p,
        "durbin_watson": durbin_watson(residuals),
        "max_vif": inflation,
        "max_cooks": cooks.max(),
    }
    # With many rows a test notices any departure, so each must also be large enough to matter.
    doubts = {
        "not_normal": normal_p < ALPHA and (abs(skew) > 1 or kurtosis > 6),
        "uneven": spread_p < ALPHA and spread_statistic / len(matrix) > 0.02,
        "serial": abs(figures["durbin_watson"] - 2) > max(0.5, 4 / len(matrix) ** 0.5),
        "overlap": inflation > 10,
        "influential": cooks.max() > 1,
    }
    return {key: float(value) for key, value in figures.items()}, [key for key in doubts if doubts[key]]
