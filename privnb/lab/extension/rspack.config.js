// By default a module's id is a hash of its full path, so each folder would build different files.
module.exports = { optimization: { moduleIds: 'natural', chunkIds: 'natural' } };
