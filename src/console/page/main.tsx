// The entry point of the console's page.
import { render } from 'preact';
import { takeTokenFromAddress } from './api.js';
import { App } from './app.js';

takeTokenFromAddress();
addEventListener('hashchange', () => takeTokenFromAddress() && location.reload());
render(<App />, document.getElementById('app') as HTMLElement);
