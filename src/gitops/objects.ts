export { objectsFile } from '../constructs/manifest-file';
