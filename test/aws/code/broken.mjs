if (process.env.DESK) throw new Error('no database');
export const list = () => [];
