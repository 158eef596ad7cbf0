"""Figures and an HTML report from a spanmix sweep. Every statistic is `spanmix report`'s."""
