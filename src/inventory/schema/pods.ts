import * as z from 'zod';
import { DNS_LABEL, LABEL_VALUE, QUALIFIED_NAME } from '../../formats/syntax';
import { addIssue, fields, labels, text, textOrEmpty } from './fields';

export const tolerations = z.array(
  fields({
    key: textOrEmpty(QUALIFIED_NAME).optional(),
    operator: z.enum(['Equal', 'Exists', '']).optional(),
    value: text(LABEL_VALUE).optional(),
    effect: z.enum(['NoSchedule', 'PreferNoSchedule', 'NoExecute', '']).optional(),
    tolerationSeconds: z.int().optional(),
  }).superRefine(({ key, operator, value, effect, tolerationSeconds }, context) => {
    if (!key && operator !== 'Exists') {
      addIssue(context, [], 'has no key, so its operator must be Exists', 'Add a key, or set operator: Exists.');
    }
    if (value && operator === 'Exists') {
      addIssue(context, ['value'], 'is $value, but must be empty with the operator Exists', 'Remove it, or use Equal.');
    }
    if (tolerationSeconds !== undefined && effect !== 'NoExecute') {
      addIssue(
        context,
        [],
        `has tolerationSeconds: ${tolerationSeconds}, which needs the effect NoExecute`,
        'Remove it, or set that effect.',
      );
    }
  }),
);

function requirements<const Operator extends string>(operators: readonly Operator[]) {
  return z.array(
    fields({
      key: text(QUALIFIED_NAME),
      operator: z.enum(operators),
      values: z.array(z.string()).optional(),
    }).superRefine((requirement, context) => {
      const { operator, values = [] } = requirement as { operator: string; values?: string[] };
      const takesValues = operator !== 'Exists' && operator !== 'DoesNotExist';
      if (takesValues !== values.length > 0) {
        const says = `has the operator ${operator}, which ${takesValues ? 'needs' : 'takes no'} values`;
        addIssue(context, [], says, takesValues ? 'Add values.' : 'Remove the values.');
      }
    }),
  );
}

const SET_OPERATORS = ['In', 'NotIn', 'Exists', 'DoesNotExist'] as const;

export const labelSelector = fields({
  matchLabels: labels.optional(),
  matchExpressions: requirements(SET_OPERATORS).optional(),
});

const nodeRequirements = requirements([...SET_OPERATORS, 'Gt', 'Lt']).optional();
const nodeTerm = fields({ matchExpressions: nodeRequirements, matchFields: nodeRequirements });
const weight = z.int().min(1).max(100);

const podTerm = fields({
  topologyKey: text(QUALIFIED_NAME),
  labelSelector: labelSelector.optional(),
  namespaceSelector: labelSelector.optional(),
  namespaces: z.array(text(DNS_LABEL)).optional(),
});

const podAffinity = fields({
  requiredDuringSchedulingIgnoredDuringExecution: z.array(podTerm).optional(),
  preferredDuringSchedulingIgnoredDuringExecution: z.array(fields({ weight, podAffinityTerm: podTerm })).optional(),
});

export const affinity = fields({
  nodeAffinity: fields({
    requiredDuringSchedulingIgnoredDuringExecution: fields({ nodeSelectorTerms: z.array(nodeTerm) }).optional(),
    preferredDuringSchedulingIgnoredDuringExecution: z.array(fields({ weight, preference: nodeTerm })).optional(),
  }).optional(),
  podAffinity: podAffinity.optional(),
  podAntiAffinity: podAffinity.optional(),
});

const QUANTITY = /^\+?(\d+(?:\.\d*)?|\.\d+)(?:([KMGTPE])i|([numkMGTPE])|[eE]([-+]?\d+))?$/;
const A_QUANTITY = 'a quantity, such as 50m or 64Mi';

function amountOf(quantity: string | number): number {
  const [, digits, binary, decimal, exponent = '0'] = QUANTITY.exec(String(quantity)) ?? [];
  if (binary) return Number(digits) * 1024 ** ('KMGTPE'.indexOf(binary) + 1);
  return Number(`${digits ?? ''}e${decimal ? 3 * ('num kMGTPE'.indexOf(decimal) - 3) : exponent}`);
}

const quantities = z.record(
  z
    .string()
    .regex(/^(cpu|memory|ephemeral-storage|hugepages-\w+|[-a-z0-9.]+\/[-\w.]+)$/, 'a resource, such as cpu or memory'),
  // The Klusterlet's schema takes whole numbers and text, so 0.5 is kept as text.
  z.union([z.string().regex(QUANTITY, A_QUANTITY), z.number().min(0)], A_QUANTITY).transform(String),
);

export const resources = fields({ requests: quantities.optional(), limits: quantities.optional() }).superRefine(
  ({ requests = {}, limits = {} }, context) => {
    for (const [name, request] of Object.entries(requests)) {
      const limit = limits[name];
      if (limit !== undefined && amountOf(request) > amountOf(limit)) {
        addIssue(
          context,
          ['requests', name],
          `is $value, above its limit of ${limit}`,
          'Lower it, or raise the limit.',
        );
      }
    }
  },
);
