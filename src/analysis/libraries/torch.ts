/** PyTorch. */
import { type Library, WRITES_SECOND } from './library';

export const torch: Library = {
  effects: [
    ['torch{,.jit}.save', WRITES_SECOND],
    ['torch.onnx.export', { effect: 'write', target: [2, 'f'] }]
  ],
  dataflow: {
    families: { object: 'torch torchvision' },
    samplers: 'torch torchvision',
    picklers: 'torch.save',
    unpicklers: 'torch.load',
    views: 'numpy detach'
  }
};
