// The values that the Python side uses too. tests/shared/ has the cases that both must pass.
import RULES from '../../../python/nbwarden/shared_rules.json';

export const { project: PROJECT, backups: BACKUPS, output: OUTPUT } = RULES;
