"""Every numbered statement of both papers, checked by proof, exact calculation or seeded runs."""

from mdlverify.audit.auditor import Audit, audit
from mdlverify.audit.findings import Row, Status

__all__ = ["Audit", "Row", "Status", "audit"]
