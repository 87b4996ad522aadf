"""Every kind of request other than a plain question: analyses, cleaning, reports, arithmetic."""
