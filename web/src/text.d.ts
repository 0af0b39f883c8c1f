// The bundler gives these files as their text.
declare module "*.dice" {
  const text: string;
  export default text;
}
