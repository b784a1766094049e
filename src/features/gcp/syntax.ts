import type { Syntax } from '../../formats/syntax';

const name = (least: number, most: number): Syntax => ({
  pattern: new RegExp(`^(?=.{${least},${most}}$)[a-z](?:[-a-z0-9]*[a-z0-9])?$`),
  description: `${least} to ${most} lower-case letters, digits and hyphens, from a letter to a letter or digit`,
});

export const RESOURCE_NAME = name(1, 63);
export const PROJECT_ID = name(6, 30);

/** A service account's ID has 6 to 30 characters, and adds two to this. */
export const INFRA_ID = name(4, 28);

export const REGION: Syntax = { pattern: /^[a-z]+(?:-[a-z]+)+\d+$/, description: 'a region, such as europe-west4' };

export const ACCOUNT_EMAIL: Syntax = {
  pattern: /^[-a-z0-9]+@[-a-z0-9.]+\.gserviceaccount\.com$/,
  description: 'the email of a service account, such as nodes@my-project.iam.gserviceaccount.com',
};

// Config Connector takes a resource's labels from its object, so they must suit Kubernetes too.
export const LABEL_KEY: Syntax = {
  pattern: /^[a-z](?:[-a-z0-9_]{0,61}[a-z0-9])?$/,
  description: 'at most 63 lower-case letters, digits, "-" and "_", from a letter to a letter or digit',
};

export const LABEL_TEXT: Syntax = {
  pattern: /^[a-z0-9](?:[-a-z0-9_]{0,61}[a-z0-9])?$/,
  description: 'at most 63 lower-case letters, digits, "-" and "_", with a letter or digit at each end',
};

export const isZoneOf = (region: string, zone: string): boolean => /^(.+)-[a-z]$/.exec(zone)?.[1] === region;
