"""The minimum bisection: the lightest cut that meets a balance."""
