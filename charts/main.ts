import { synthFleetApp } from '../src';

synthFleetApp({ inventory: ['charts/inventory'], output: 'dist' });
