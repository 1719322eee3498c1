/** safetensors. */
import { type Library, WRITES_SECOND } from './library';

export const safetensors: Library = {
  effects: [
    [
      'safetensors.{numpy,torch,flax,tensorflow}.save_file safetensors.torch.save_model safetensors.serialize_file',
      WRITES_SECOND
    ]
  ]
};
