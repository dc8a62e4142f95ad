"""Find the formula itself: grow shapes where the residuals point, fit them, and simplify."""
